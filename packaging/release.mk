# make deb            the Debian packages, in dist/
# make wheel          the wheel and the source archive, in dist/
# make test-packages  builds both and tests them, down to an install in a fresh Debian root
# make abi            compares the C, Swift and Python interfaces with their baselines
# make baselines      records additions, and refreshes all that is generated; also BREAKING=yes
# make reference      only docs/c-reference.md, which needs no build
# make version

.PHONY: deb wheel test-packages abi baselines reference version debian-root

version:
	@echo $(VERSION)

deb: deb-tools $(LIBRARY)
	scripts/build-debs $(LIBRARY) dist

# setuptools would pack whatever an earlier build has left in build/python.
wheel: demo-tools venv
	rm -rf build/python dist/libnigh-*.whl dist/libnigh-*.tar.gz
	$(VENV)/bin/python -m build --quiet --no-isolation --sdist --wheel

abi: $(LIBRARY) venv
	$(VENV)/bin/python abi/guard.py $(LIBRARY)

baselines: $(LIBRARY) venv reference
	$(VENV)/bin/python abi/guard.py $(LIBRARY) --record $(if $(filter yes,$(BREAKING)),--breaking)
	scripts/refresh-debian $(VERSION) $(LIBRARY)

reference:
	$(PYTHON) packaging/c_reference.py include/nigh.h >docs/c-reference.md

test-packages:
	@$(MAKE) --no-print-directory test SUITES=packaging-long

# The tests have no network, so the next two targets fetch what they install.
build/wheelhouse: Tests/requirements.txt | venv
	rm -rf $@ $@.new
	$(VENV)/bin/pip download --quiet --disable-pip-version-check --dest $@.new \
		--only-binary :all: --python-version 3.10 --constraint $< \
		prompt_toolkit rich segno setuptools
	mv $@.new $@

debian-root: root-tools
	scripts/make-debian-root build/debian-root dist/*.deb cmake gcc make pkgconf systemd

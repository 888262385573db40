PYTHON ?= python3

LIBRARY := build/lib/libnigh.so.0
VENV := build/venv
LIBRARY_INPUTS := Package.swift include/nigh.h packaging/nigh.map scripts/build-library \
	$(shell find Sources)

.PHONY: lib venv
.DELETE_ON_ERROR:

lib: $(LIBRARY)
venv: $(VENV)/installed

$(LIBRARY): $(LIBRARY_INPUTS)
	scripts/build-library $(@D)

$(VENV)/installed: Tests/requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

.PHONY: bench

bench: test-tools venv $(LIBRARY)
	@$(MAKE) --no-print-directory rig || echo "The Bluetooth rows will not run." >&2
	@Benchmarks/run --library $(LIBRARY) $(ROWS)

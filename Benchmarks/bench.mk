.PHONY: bench

bench: test-packages venv $(LIBRARY)
	@Benchmarks/run --library $(LIBRARY) $(ROWS)

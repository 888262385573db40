.PHONY: bench

bench: test-tools venv $(LIBRARY)
	@Benchmarks/run --library $(LIBRARY) $(ROWS)

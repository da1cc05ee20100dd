"""The data that flows through the loop: corpora, samples, trials and outcomes."""

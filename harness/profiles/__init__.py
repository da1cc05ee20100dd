"""A working verifier: profiles of enrolled people, and decisions on new recordings."""

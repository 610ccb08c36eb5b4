"""The Python interface: each function runs a job, and has its facts worded."""

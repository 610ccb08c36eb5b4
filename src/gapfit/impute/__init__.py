"""Strategies that fill gaps: one a file, all under the contract in `contract.py`."""

"""Why a row got its score, and what its gaps leave open."""

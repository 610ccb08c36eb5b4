"""One subject a file. Each function yields its charts, or none if the study has no such thing."""

"""What a DVC project needs beside its stages."""

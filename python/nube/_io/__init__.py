"""Stored models. `import nube` loads this file with `migrations`, so it imports nothing."""

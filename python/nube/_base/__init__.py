"""What every other package uses. `import nube` loads this file, so it imports nothing."""

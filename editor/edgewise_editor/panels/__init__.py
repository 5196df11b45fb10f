"""The panels around the canvas. Each shows what the workbench holds and forwards intent."""

"""A graph in other forms: the other dialect, JSON, Mermaid and PlantUML."""

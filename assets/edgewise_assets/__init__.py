"""Icons, themes, palette templates and example projects."""

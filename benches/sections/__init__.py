"""One module a section. Each has `measure`, which yields blocks of Markdown."""

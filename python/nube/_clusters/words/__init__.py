"""The words of texts, and those that set a cluster apart. No rule here is for one language."""

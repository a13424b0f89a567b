"""What t-SNE and UMAP share: their starts, and graphs that the caller gives."""

"""A small neural detector, which names objects and tells apart those that share a blob."""

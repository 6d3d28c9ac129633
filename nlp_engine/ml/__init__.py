"""General learners: CRFs, linear models and embeddings."""

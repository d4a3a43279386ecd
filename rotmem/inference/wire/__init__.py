"""OpenAI's chat format. It is read and written here and nowhere else."""

"""What a worker can do. The job "module.function" takes a `Job`, and returns a pydantic model or nothing."""

"""What a worker can do. The job "module.function" runs that function, which takes a `Job` and returns a dict."""

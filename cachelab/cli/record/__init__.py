"""`cachelab record`: Python itself runs the program, and starts the recording as it starts up.

So `__main__`, arguments, tracebacks, signals and exit codes are Python's own, and child processes record too.
`command` launches it, `boot` and `inside` run in each of its processes, and `ending` runs in a process of its own.
"""

"""Many files to one history, in which each request counts once.

Every answer to "is this a copy?" is here, in this order:

1. `labels` names the source that each log came from.
2. `distinct` finds the logs that share a session id. Where one holds all the rows of the others, it stands for them.
3. `snapshots` merges the rest, such as a log and its older archive. `alignment` tells it which entries are the same.
   `corrections` keeps an older reading from undoing a reader's. Logs that contradict each other stay apart.
4. `stand_ins` drops a poorer log if a better one has all its requests.
5. `assemble` runs steps 2 to 4, numbers the sessions that remain, and gives each an id of its own.
6. `spans` takes the usage from a span that only sums up spans of other files.
7. `copies` marks single requests that one session repeats of another, as a fork does. They stay in their session's
   tree, and enriching leaves them out of every sum.

`own_rows` takes the place of steps 2 and 3 for a user's own rows, which have no ids and can be corrected.
`calls` takes their place for recordings, whose calls are pooled by id before any is sorted into a session.

An archive is updated with steps 3 and 4, `own_rows` and `calls`, so it keeps what a load would.
"""

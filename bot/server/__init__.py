"""The GitHub App: `web` enqueues each delivery as a job, and `worker` runs the jobs. Requires the `server` extra."""

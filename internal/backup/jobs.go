package backup

import (
	"sync"
	"time"
)

// Job is one backup or restore.
type Job struct {
	Restore                     bool
	Repository, Database, Label string
	Began, Ended                time.Time // Ended is zero while it runs.
	Err                         error
}

// keptJobs is how many are remembered, for scripts that poll for their outcome.
const keptJobs = 100

type jobs struct {
	mu     sync.Mutex
	latest []*Job
}

// begin records a job, and returns the function that records its end.
func (j *jobs) begin(job Job) func(*error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	job.Began = time.Now()
	j.latest = append(j.latest[max(len(j.latest)+1-keptJobs, 0):], &job)
	return func(err *error) {
		j.mu.Lock()
		defer j.mu.Unlock()
		job.Ended, job.Err = time.Now(), *err
	}
}

// Jobs returns the latest since the node started, oldest first.
func (s *Service) Jobs() (jobs []Job) {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	for _, job := range s.jobs.latest {
		jobs = append(jobs, *job)
	}
	return jobs
}

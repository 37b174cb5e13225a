package lab

import (
	"bytes"
	"encoding/json"
	"os"
	"time"
)

const auditLog = "audit.log"

// auditPolicy logs a request when it arrives, so that a watch shows up once and at once.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- level: Metadata
  userGroups: ["system:serviceaccounts:` + Namespace + `"]
- level: None
`

// Request is one that a Portolan process made to its API server.
type Request struct {
	Time time.Time `json:"requestReceivedTimestamp"`
	Verb string    `json:"verb"`
	URI  string    `json:"requestURI"`
	User struct {
		Name string `json:"username"`
	} `json:"user"`
	Object struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
}

// Requests reads the audit log from a time on. It needs Options.Audit.
func (s *Site) Requests(since time.Time) ([]Request, error) {
	log, err := os.ReadFile(s.path(auditLog))
	if err != nil {
		return nil, err
	}
	var requests []Request
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // It is still being written.
		}
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, err
		}
		if !request.Time.Before(since) {
			requests = append(requests, request)
		}
	}
	return requests, nil
}

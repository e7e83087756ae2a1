package server

import (
	"net/http"

	"headwater/internal/lineage"
)

// maxEventExpansion bounds unzipped events by the body limit, since they are held in memory.
const maxEventExpansion = 4

// eventsReply has the shape that OpenLineage gives the reply to a batch.
type eventsReply struct {
	Status  string `json:"status"`
	Summary struct {
		Received   int `json:"received"`
		Successful int `json:"successful"`
		Failed     int `json:"failed"`
	} `json:"summary"`
}

// events answers 201, since OpenLineage's Go client takes 202 and 204 for
// failure, and 503 for all that is worth another try, since Python's retries no other.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	limit := s.expandedLimit()
	if most := maxEventExpansion * s.config.Limits.BodyBytes; most < limit.bytes {
		limit.bytes, limit.flag = most, "4 times --max-body-bytes"
	}
	content, err := decoded(r, limit)
	if err != nil {
		return err
	}
	accepted, err := s.ingest.Events(r.Context(), content)
	if code := lineage.CodeOf(err); code == lineage.Timeout || code == lineage.Conflict {
		return statusError{err, http.StatusServiceUnavailable}
	}
	if err != nil {
		return err
	}
	s.metrics.events.Add(float64(accepted))
	reply := eventsReply{Status: "success"}
	reply.Summary.Received, reply.Summary.Successful = accepted, accepted
	writeJSON(w, http.StatusCreated, reply)
	return nil
}

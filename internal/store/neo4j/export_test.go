package neo4j

// Queries gives the text of every statement by its name.
func Queries() map[string]string {
	texts := map[string]string{}
	for _, q := range queries {
		texts[q.name] = q.text
	}
	return texts
}

// SetBatchRows makes small writes take several transactions.
func (s *Store) SetBatchRows(rows int) { s.batchRows = rows }

// Freeze stops the renewing of the lease, as if the process were paused.
func (s *Store) Freeze() {
	if l := s.held.Load(); l != nil {
		l.stopHeartbeat()
	}
}

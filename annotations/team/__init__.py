"""Members, assignments, agreement, adjudication, note sets, the audit trail and deletion."""

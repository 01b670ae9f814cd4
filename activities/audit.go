package activities

import "github.com/sluiceml/sluice/internal/steps/audit"

// AuditTable checks a table's labels.
var AuditTable = define("AuditTable", AtFiles, audit.Audit)

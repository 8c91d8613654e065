package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/load/bulk"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

func (x *statement) bulkLoad(s *sql.Load) error {
	database, err := x.storedDatabase(s.Label.Database)
	if err != nil {
		return err
	}
	return x.Bulk.Submit(s, database, x.user.Name, x.env)
}

// bulkLoads returns the jobs of a database, and a row of SHOW LOAD for each.
func (x *statement) bulkLoads(written string) ([]bulk.Report, *listing.Listing, error) {
	database, err := x.existingDatabase(written)
	if err != nil {
		return nil, nil, err
	}
	reports := x.Bulk.Reports(database)
	l := listing.New("load", `JobId:int Label State Progress Type EtlInfo TaskInfo ErrorMsg CreateTime:time EtlStartTime:time
		EtlFinishTime:time LoadStartTime:time LoadFinishTime:time URL JobDetails TransactionId:int ErrorTablets User Comment`)
	text, at := listing.Text, func(t time.Time) column.Value { return listing.Time(t, x.env.Zone) }
	for _, r := range reports {
		percent := min(100*r.FilesRead/float64(max(r.Files, 1)), 99.99)
		if r.State == bulk.Finished {
			percent = 100
		}
		details, err := json.Marshal(jobDetails{r.LoadID, r.Attempt, r.Files, r.Bytes, r.Loaded + r.Filtered + r.Unselected, r.Coerced, r.BadRows})
		if err != nil {
			return nil, nil, err
		}
		l.Add(listing.Int(r.ID), text(r.Label), text(string(r.State)), text(fmt.Sprintf("%.2f%% (%d/%d)", percent, int(r.FilesRead), r.Files)), text("BROKER"),
			text(fmt.Sprintf("unselected.rows=%d; dpp.abnorm.ALL=%d; dpp.norm.ALL=%d", r.Unselected, r.Filtered, r.Loaded)),
			text(fmt.Sprintf("table:%s; timeout(s):%g; max_filter_ratio:%g", r.Table, r.Timeout.Seconds(), r.MaxFilterRatio)),
			listing.TextOrNull(r.Error), at(r.Created), at(r.Started), at(r.Started), at(r.Started), at(r.Ended),
			listing.Null, text(string(details)), listing.Int(r.Txn), text("{}"), text(r.User), text(r.Comment))
	}
	return reports, l, nil
}

type jobDetails struct {
	LoadID        string `json:"LoadId"`
	Attempt       int
	FileNumber    int
	FileSize      int64
	ScannedRows   int64
	CoercedValues int64
	BadRows       []string `json:",omitempty"`
}

func (x *statement) showLoad(s *sql.Show) error {
	_, l, err := x.bulkLoads(s.Of.Database)
	if err != nil {
		return err
	}
	return x.sendShown(s, l)
}

var errNoBulkLoad = errors.New("no unfinished load matches; see SHOW LOAD")

func (x *statement) cancelLoad(s *sql.CancelLoad) error {
	reports, l, err := x.bulkLoads(s.Database)
	if err != nil {
		return err
	}
	chosen := column.Mask{}.Fill(len(reports))
	if s.Where != nil {
		condition, err := plan.BindCondition(s.Where, l.Fields(), &x.env)
		if err == nil && len(reports) > 0 {
			err = expr.NewEvaluator(condition).Narrow(l.Rows(), chosen)
		}
		if err != nil {
			return err
		}
	}
	for _, i := range chosen.AppendRows(nil) {
		if cancelled, err := x.Bulk.Cancel(x.ctx, reports[i].ID); err != nil {
			return err
		} else if cancelled {
			x.result.Affected++
		}
	}
	if x.result.Affected == 0 {
		return errNoBulkLoad
	}
	return nil
}

// killBulkLoad cancels the job whose present attempt has a query ID, and reports whether there was one.
func (x *statement) killBulkLoad(id string) (bool, error) {
	if x.user.Role != auth.Admin {
		return false, nil
	}
	for _, r := range x.Bulk.Reports("") {
		if strings.EqualFold(r.LoadID, id) {
			return x.Bulk.Cancel(x.ctx, r.ID)
		}
	}
	return false, nil
}

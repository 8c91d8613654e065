package system

import (
	"time"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
	"github.com/doric-db/doric/internal/session/variables"
)

const charsetDescription = "UTF-8 Unicode"

// CollationID is MySQL's number for the one collation, utf8mb4_bin.
const CollationID = 46

func addCollations(l *listing.Listing) {
	l.Add(text(collation), text(charset), listing.Int(CollationID), text("Yes"), text("Yes"), listing.Int(1))
}

func addEngines(l *listing.Listing) {
	l.AddText("OLAP", "DEFAULT", "Columnar; each statement commits by itself", "NO", "NO", "NO")
}

func addVariables(l *listing.Listing, values *variables.Values) {
	for _, name := range variables.Names() {
		if value, _, err := values.Get(name); err == nil {
			l.AddText(name, value)
		}
	}
}

func (v *View) addProcesses(l *listing.Listing) {
	for _, p := range v.Processes() {
		running := p.QueryID != ""
		l.Add(listing.Int(p.ID), text(p.User), text(p.Address), listing.TextOrNull(p.Database), listing.Choose(running, "Query", "Sleep"),
			listing.Int(time.Since(p.Since)/time.Second), listing.Choose(running, "executing", ""),
			listing.TextOrNull(p.Statement), listing.TextOrNull(p.QueryID))
	}
}

// visibleUsers shows an admin everyone, and anyone else themselves.
func (v *View) visibleUsers() []*auth.User {
	if v.User.Role == auth.Admin {
		return v.Users.All()
	}
	return []*auth.User{v.User}
}

func identity(user *auth.User) string { return sql.QuoteString(user.Name) + "@'%'" }

func (v *View) showGrants(s *sql.Show) *listing.Listing {
	l := listing.New("grants", "UserIdentity Password Roles")
	for _, user := range v.visibleUsers() {
		if s.All || user.Name == s.Of.Name || s.Of.Name == "" && user.Name == v.User.Name {
			l.Add(text(identity(user)), listing.Choose(user.HasPassword(), "Yes", "No"), text(user.Role.String()))
		}
	}
	return l
}

func (v *View) showStatus() *listing.Listing {
	l := listing.New("status", "Variable_name Value:int")
	l.Add(text("Threads_connected"), listing.Int(len(v.Processes())))
	l.Add(text("Uptime"), listing.Int(time.Since(v.Started)/time.Second))
	return l
}

// showFrontends and showBackends present the one node in both of Doris's parts.
func (v *View) showFrontends() *listing.Listing {
	l := listing.New("frontends", "Name Host HttpPort:int QueryPort:int ArrowFlightSqlPort:int Role IsMaster Alive LastStartTime:time Version")
	l.Add(text("doric"), text(v.Host), listing.Int(v.Ports.HTTP), listing.Int(v.Ports.MySQL), listing.Int(v.Ports.Flight),
		text("FOLLOWER"), text("true"), text("true"), listing.Time(v.Started, v.Session.Zone), text(v.Version))
	return l
}

func (v *View) showBackends() *listing.Listing {
	l := listing.New("backends", "BackendId:int Host HttpPort:int ArrowFlightSqlPort:int LastStartTime:time Alive TabletNum:int DataUsedCapacity Version")
	stats := v.Engine.Stats()
	l.Add(listing.Int(1), text(v.Host), listing.Int(v.Ports.HTTP), listing.Int(v.Ports.Flight), listing.Time(v.Started, v.Session.Zone),
		text("true"), listing.Int(stats.Tablets), byteSize(stats.Bytes), text(v.Version))
	return l
}

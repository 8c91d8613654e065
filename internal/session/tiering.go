package session

import (
	"strconv"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

func (x *statement) defineResource(s *sql.Define) error {
	if s.Alter {
		return x.Engine.AlterResource(x.ctx, s.Name.Name, s.Properties)
	}
	return excuse(x.Engine.CreateResource(x.ctx, s.Name.Name, s.Properties), s.IfNotExists, engine.ErrResourceExists)
}

func (x *statement) definePolicy(s *sql.Define) error {
	if s.Alter {
		return x.Engine.AlterPolicy(s.Name.Name, s.Properties)
	}
	return excuse(x.Engine.CreatePolicy(s.Name.Name, s.Properties), s.IfNotExists, engine.ErrPolicyExists)
}

func (x *statement) showResources(s *sql.Show) error {
	if err := x.user.Require(auth.Admin); err != nil {
		return err
	}
	l := listing.New("resources", "Name ResourceType Item Value")
	for _, r := range x.Engine.Resources() {
		c := r.Config
		for _, item := range [][2]string{
			{"id", strconv.FormatUint(r.ID, 10)}, {"type", "s3"}, {"s3.endpoint", c.Endpoint}, {"s3.region", c.Region},
			{"s3.bucket", c.Bucket}, {"s3.root.path", r.Root}, {"prefix", r.Prefix}, {"sole_owner", strconv.FormatBool(!r.Shared)},
			{"use_path_style", strconv.FormatBool(c.PathStyle)},
			{"s3.access_key", masked(c.AccessKey)}, {"s3.secret_key", masked(c.SecretKey)}, {"s3.session_token", masked(c.SessionToken)},
		} {
			if item[1] != "" {
				l.AddText(r.Name, "s3", item[0], item[1])
			}
		}
	}
	return x.sendShown(s, l)
}

func masked(secret string) string {
	if secret == "" {
		return ""
	}
	return "******"
}

func (x *statement) showPolicies(s *sql.Show) error {
	l := listing.New("policies", "PolicyName Id:int Type StorageResource CooldownDatetime:time CooldownTtl:int")
	for _, p := range x.Engine.Policies() {
		ttl := listing.Int(p.TTL / time.Second)
		if !p.At.IsZero() {
			ttl = listing.Null
		}
		l.Add(listing.Text(p.Name), listing.Int(p.ID), listing.Text("STORAGE"), listing.Text(p.Resource), listing.Time(p.At, time.UTC), ttl)
	}
	return x.sendShown(s, l)
}

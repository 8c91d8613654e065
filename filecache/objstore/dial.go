package objstore

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// NewDialer returns a dialer for addresses that SQL names. It refuses, after the
// name is resolved, those at which clouds hand a machine its own credentials.
func NewDialer() *net.Dialer {
	return &net.Dialer{Timeout: 5 * time.Second, Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}
}

// otherMetadataHosts are those that are not link-local.
var otherMetadataHosts = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::254/128"), netip.MustParsePrefix("100.100.100.200/32"),
}

func checkAddress(address string) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	host := to.Addr().Unmap().WithZone("")
	if host.IsLinkLocalUnicast() || slices.ContainsFunc(otherMetadataHosts, func(p netip.Prefix) bool { return p.Contains(host) }) {
		return fmt.Errorf("%s is a link-local or cloud metadata address, which Doric never contacts", host)
	}
	return nil
}

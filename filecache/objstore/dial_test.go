package objstore

import "testing"

// The check is called on its own, so no connection is attempted.
func TestMetadataAddressesAreRefused(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1:80": true, "[::1]:80": true, "192.0.2.1:443": true,
		"169.254.0.1:80": false, "[::ffff:169.254.0.1]:80": false, "[fe80::1%lo]:80": false, "[fd00:ec2::1]:80": false,
	} {
		if err := checkAddress(address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

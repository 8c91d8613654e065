package clients

import "testing"

func TestPyarrowFlight(t *testing.T) {
	n := start(t)
	n.run("", "python", "flight_client.py", n.flight, password)
	n.expect("SELECT count(*) FROM shop.orders", "50002")
}

package httpd

import (
	"encoding/json"
	"net/http"
)

// WriteJSON sends a reply.
func WriteJSON[T any](w http.ResponseWriter, status int, reply T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // There is nobody left to tell.
}

// Wrapped is the form of the replies of Doris's front end. Code 0 is success.
type Wrapped[T any] struct {
	Message string `json:"msg"`
	Code    int    `json:"code"`
	Data    T      `json:"data"`
	Count   int    `json:"count"`
}

// Refuse answers a request that may not go on.
func Refuse(w http.ResponseWriter, _ *http.Request, status int, err error) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Doric", charset="UTF-8"`)
	}
	WriteJSON(w, status, Wrapped[string]{Message: err.Error(), Code: status, Data: err.Error()})
}

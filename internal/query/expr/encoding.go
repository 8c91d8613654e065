package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

func encodingFunctions() []function {
	varbinary := column.Of(column.Varbinary)
	return []function{
		{"hex", "x", "The bytes of text, or an integer's 64 bits, in upper-case hexadecimal.", func(s *site) *Expr {
			if isNumeric(s.args[0].Type.Kind) {
				return s.call("conv", s.cast(s.args[0], bigint), Int(10), Int(16))
			}
			return s.call("upper", overBytes(text, eachText(hex.AppendEncode))(s))
		}},
		{"unhex", "s", "The VARBINARY that hexadecimal spells, or NULL.", fixed(varbinary, decodeEach(hex.AppendDecode), text)},
		{"to_base64", "s", "Base 64.", overBytes(text, eachText(base64.StdEncoding.AppendEncode))},
		{"from_base64", "s", "The VARBINARY that base 64 spells, or NULL.", fixed(varbinary, decodeEach(base64.StdEncoding.AppendDecode), text)},
		{"bin", "n", "An integer's 64 bits in binary.", func(s *site) *Expr { return s.call("conv", s.cast(s.args[0], bigint), Int(10), Int(2)) }},
		{"conv", "s, from, to", "A 64-bit number in another base from 2 to 36, or NULL.", fixed(text, convertBase, text, bigint)},
		{"md5 md5sum", "s", "The MD5 digest in hexadecimal.", digest(md5.New)},
		{"sha1 sha", "s", "The SHA-1 digest in hexadecimal.", digest(sha1.New)},
		{"sha2", "s, bits", "The SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal.", func(s *site) *Expr {
			newHash := map[string]func() hash.Hash{"224": sha256.New224, "256": sha256.New, "384": sha512.New384, "512": sha512.New}[s.constantText(1)]
			if newHash == nil {
				return s.fail("the number of bits must be 224, 256, 384 or 512")
			}
			return digest(newHash)(s)
		}},
		{"crc32", "s", "The CRC-32 of zlib.", overBytes(bigint, func(f *frame) {
			f.ints(func(i int) int64 { return int64(crc32.ChecksumIEEE(f.args[0].Bytes(i))) })
		})},
		{"xxhash_64", "s", "The 64-bit XXH3 hash.", overBytes(bigint, func(f *frame) {
			f.ints(func(i int) int64 { return int64(xxh3.Hash(f.args[0].Bytes(i))) })
		})},
		{"uuid", "", "A random UUID for each row.", func(s *site) *Expr {
			return s.build(text, implementation{volatile: true, cost: costOfParsing, run: func(f *frame) {
				f.texts(func(dst []byte, _ int) []byte { return append(dst, uuid.NewString()...) })
			}})
		}},
		{"url_encode", "s", "Escapes text for a URL's query.", fixed(text, eachText(func(dst, s []byte) []byte {
			return append(dst, url.QueryEscape(string(s))...)
		}), text)},
		{"url_decode", "s", "The reverse, or NULL.", fixed(text, decodeEach(func(dst, s []byte) ([]byte, error) {
			decoded, err := url.QueryUnescape(string(s))
			return append(dst, strings.ToValidUTF8(decoded, string(utf8.RuneError))...), err
		}), text)},
		{"parse_url", "url, part[, key]", "The `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `PORT`, `FILE`, `PATH`, `QUERY` (or one key of it) or `REF`, or NULL.", bindParseURL},
		{"domain", "url", "The host, or `''`.", func(s *site) *Expr {
			return s.call("regexp_extract", s.args[0], Text(`^(?:(?:[^:/?#]+:)?//)?(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)`))
		}},
		{"extract_url_parameter", "url, key", "The value of a key in the query, or `''`.", func(s *site) *Expr {
			return s.call("ifnull", s.call("parse_url", s.args[0], Text("QUERY"), s.args[1]), s.call("left", s.args[0], Int(0)))
		}},
		{"inet_aton ipv4_string_to_num_or_null", "s", "An IPv4 address as a number, or NULL.", fixed(bigint, func(f *frame) {
			f.ints(func(i int) int64 {
				address, err := netip.ParseAddr(string(f.args[0].Bytes(i)))
				if err != nil || !address.Is4() {
					f.setNull(i)
					return 0
				}
				return int64(binary.BigEndian.Uint32(address.AsSlice()))
			})
		}, text)},
		{"inet_ntoa ipv4_num_to_string", "n", "The reverse, or NULL.", fixed(text, func(f *frame) {
			f.texts(func(dst []byte, i int) []byte {
				n := f.args[0].Ints[i]
				if n>>32 != 0 {
					f.setNull(i)
				}
				return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).AppendTo(dst)
			})
		}, bigint)},
		{"is_ip_address_in_range", "address, cidr", "Whether an IPv4 or IPv6 address lies in a network; NULL if either is malformed.", fixed(boolean, func(f *frame) {
			f.ints(func(i int) int64 {
				address, badAddress := netip.ParseAddr(string(f.args[0].Bytes(i)))
				network, badNetwork := netip.ParsePrefix(string(f.args[1].Bytes(i)))
				if badAddress != nil || badNetwork != nil {
					f.setNull(i)
				}
				return bit(network.Contains(address))
			})
		}, text)},
	}
}

// decodeEach makes a kernel that gives NULL for text that does not decode.
func decodeEach(appendDecoded func(dst, s []byte) ([]byte, error)) kernel {
	return func(f *frame) {
		f.texts(func(dst []byte, i int) []byte {
			dst, err := appendDecoded(dst, f.args[0].Bytes(i))
			if err != nil {
				f.setNull(i)
			}
			return dst
		})
	}
}

func digest(newHash func() hash.Hash) binder {
	return overBytes(text, func(f *frame) {
		h := newHash()
		f.texts(func(dst []byte, i int) []byte {
			h.Reset()
			h.Write(f.args[0].Bytes(i))
			f.scratch = h.Sum(f.scratch[:0])
			return hex.AppendEncode(dst, f.scratch)
		})
	})
}

func convertBase(f *frame) {
	f.texts(func(dst []byte, i int) []byte {
		from, to := f.args[1].Ints[i], f.args[2].Ints[i]
		digits, negative := bytes.CutPrefix(f.args[0].Bytes(i), []byte("-"))
		n, err := strconv.ParseUint(string(digits), int(from), 64)
		if err != nil || from < 2 || to < 2 || to > 36 {
			f.setNull(i)
			return dst
		}
		if negative {
			n = -n
		}
		start := len(dst)
		dst = strconv.AppendUint(dst, n, int(to))
		simd.FlipLetters(dst[start:], dst[start:], 'a')
		return dst
	})
}

// urlParts holds, for each part of a URL, a pattern whose one group captures it.
var urlParts = map[string]string{
	"PROTOCOL":  `^([^:/?#]+)://`,
	"AUTHORITY": `^[^:/?#]+://([^/?#]*)`,
	"USERINFO":  `^[^:/?#]+://([^/?#]*)@`,
	"HOST":      `^[^:/?#]+://(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)`,
	"PORT":      `^[^:/?#]+://[^/?#]*:([0-9]+)(?:[/?#]|$)`,
	"FILE":      `^[^:/?#]+://[^/?#]*([^#]*)`,
	"PATH":      `^[^:/?#]+://[^/?#]*([^?#]*)`,
	"QUERY":     `^[^?#]*\?([^#]*)`,
	"REF":       `#(.*)`,
}

func bindParseURL(s *site) *Expr {
	name := strings.ToUpper(s.constantText(1))
	source, known := urlParts[name]
	if !known || len(s.args) > 2 && name != "QUERY" {
		return s.fail("a URL has no part %q of this form", name)
	}
	part := s.call("regexp_extract_or_null", s.args[0], Text(source))
	if len(s.args) == 2 {
		return part
	}
	s.args = []*Expr{part, s.args[2]}
	return fixed(text, func(f *frame) {
		f.substrings(func(query []byte, i int) (lo, hi int) {
			for pair := range bytes.SplitSeq(query, []byte("&")) {
				if key, value, _ := bytes.Cut(pair, []byte("=")); bytes.Equal(key, f.args[1].Bytes(i)) {
					return lo + len(pair) - len(value), lo + len(pair)
				}
				lo += len(pair) + 1
			}
			f.setNull(i)
			return 0, 0
		})
	}, text)(s)
}

// Hash returns a BIGINT of so many bits, never NULL, that is the same for rows whose values are not distinct.
func Hash(bits int, values ...*Expr) *Expr {
	m := &implementation{seesNulls: true, cost: costOfCall, start: func() kernel {
		var hashes []uint64
		return func(f *frame) {
			hashes = column.HashRows(hashes, f.args)
			f.ints(func(i int) int64 { return int64(hashes[i] >> (64 - bits)) })
		}
	}}
	return m.call("hash", bigint, values...)
}

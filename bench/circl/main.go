// Times CIRCL's partial signature, 2 of 3 at 2048 bits and unblinded: milliseconds, as JSON.
package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha256"
	"encoding/json"
	"os"
	"time"

	threshold "github.com/cloudflare/circl/tss/rsa"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	shares := must(threshold.Deal(rand.Reader, 3, 2, key, true))
	padder := &threshold.PKCS1v15Padder{}
	padded := must(threshold.PadHash(padder, crypto.SHA256, &key.PublicKey, []byte("message")))
	times := make([]float64, 50)
	for run := range times {
		start := time.Now()
		must(shares[0].Sign(nil, &key.PublicKey, padded, false))
		times[run] = time.Since(start).Seconds() * 1e3
	}
	must(os.Stdout.Write(must(json.Marshal(times))))
}

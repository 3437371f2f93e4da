package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// byteSize is a number of bytes, as a flag's value.
type byteSize int64

func (s *byteSize) Type() string { return "SIZE" }

// Set reads a size such as 512MB. As in DuckDB, KB counts in thousands and KiB in 1024s; a bare K is KiB, as in MySQL.
func (s *byteSize) Set(text string) error {
	text = strings.ToUpper(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "KMGTIB ")
	unit := strings.TrimSpace(text[len(digits):])
	factors := map[string]float64{"": 1, "B": 1}
	for i, prefix := range []string{"K", "M", "G", "T"} {
		factors[prefix+"B"] = math.Pow(1000, float64(i+1))
		factors[prefix] = math.Pow(1024, float64(i+1))
		factors[prefix+"IB"] = factors[prefix]
	}
	number, err := strconv.ParseFloat(digits, 64)
	if bytes := number * factors[unit]; err == nil && bytes >= 1 && bytes < math.MaxInt64 {
		*s = byteSize(bytes)
		return nil
	}
	return errors.New("give a size such as 512MB or 2GiB")
}

func (s *byteSize) String() string {
	if *s == 0 {
		return "0"
	}
	size, units := float64(*s)/1000, []string{"kB", "MB", "GB", "TB"}
	for size >= 1000 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}

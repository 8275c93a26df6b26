package ladder

import "testing"

func TestSearchFindsTheThreshold(t *testing.T) {
	const columns = 300
	for _, series := range []Series{Bitplanes, Default, Best} {
		for threshold := 0; threshold <= columns; threshold += 7 {
			for _, guess := range []int{0, threshold - 3, threshold, threshold + 20, columns} {
				for _, thrifty := range []bool{false, true} {
					s, attempts := NewSearch(columns, Regular, guess, SearchOptions{Thrifty: thrifty, Series: series}), 0
					for ; !s.Done(); attempts++ {
						s.Record(s.Rung >= threshold)
					}
					if s.Rung < threshold || !thrifty && s.Rung > threshold || attempts > 23+s.mostRivals() {
						t.Fatalf("%v from %d, thrifty %t: rung %d after %d attempts, want %d", series, guess, thrifty, s.Rung, attempts, threshold)
					}
				}
			}
		}
	}
}

// Whatever the attempts say, and however they contradict each other, the result is one that decoded.
func TestSearchEndsOnASuccess(t *testing.T) {
	r := random(1)
	for range 20000 {
		series, columns, luck := []Series{Fast, Default, Best}[r.below(3)], 1+r.below(508), r.below(11)
		s := StartSearch(columns, series.Need(columns, r.below(70*columns)), SearchOptions{Series: series, Thrifty: r.below(4) == 0})
		decoded := map[[2]int]bool{}
		allowed := func(number int) bool {
			family, twist := Untwist(number)
			return series.First <= family && family < series.End && twist <= s.mostRivals()
		}
		for attempts := 0; !s.Done(); attempts++ {
			if attempts > 60+s.mostRivals() || s.Rung < 0 || s.Rung > columns || s.Rung < columns && !allowed(s.Family) || s.Rung == columns && s.Family >= FamilyCount {
				t.Fatalf("%v with %d columns: attempt %d is rung %d of family %d", series, columns, attempts, s.Rung, s.Family)
			}
			success := s.Rung == columns || r.below(10) < luck
			decoded[[2]int{s.Family, s.Rung}] = success
			s.RecordSweeps(success, 1+r.below(int(s.Bound(series.Effort()).Sweeps)))
		}
		if !decoded[[2]int{s.Family, s.Rung}] {
			t.Fatalf("%v with %d columns ends at rung %d of family %d, which did not decode", series, columns, s.Rung, s.Family)
		}
	}
}

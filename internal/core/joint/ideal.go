package joint

import (
	"math"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// readMixtures fetches the wave's side information, if the job measures ideal lengths.
func (d *decoder) readMixtures(w *wave) ([]int16, error) {
	if !d.job.MeasureIdeal {
		return nil, nil
	}
	mixtures := make([]int16, d.waves[w.index].length()*d.components(w.band)*kernel.ComponentBytes/2)
	d.queue.Read(d.mixturesAt, engine.Bytes(mixtures))
	return mixtures, d.queue.Wait()
}

// idealBits is the symbols' information content under their side information.
func idealBits(mixtures []int16, symbols []byte, components, planes int) (bits float64) {
	for slot, symbol := range symbols {
		var mass, total float64
		for k := range components {
			c := mixtures[(slot/kernel.Lanes*components+k)*3*kernel.Lanes+slot%kernel.Lanes:]
			centre, slope := float64(c[0]), float64(c[kernel.Lanes])/(kernel.EnergyUnit<<kernel.SlopeShift)
			weight, ratio := math.Exp(-float64(c[2*kernel.Lanes])/kernel.EnergyUnit), math.Exp(-slope)
			mass += weight * math.Exp(-slope*math.Abs(float64(symbol)-centre))
			total += weight * (1 + ratio - math.Exp(-slope*(centre+1)) - math.Exp(-slope*(float64(int(1)<<planes)-centre))) / (1 - ratio)
		}
		bits += min(math.Log2(total/mass), 32)
	}
	return bits
}

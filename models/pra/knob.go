package pra

func knob(_ string, v int) int          { return v }
func knobf(_ string, v float64) float64 { return v }

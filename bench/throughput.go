package main

const perCPUSecond = "MB/CPU s"

// besideRelay times weir and the relay on the same requests.
func besideRelay(w work, goal target) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		return t.throughput(w, figure{beside: "relay", target: goal}, func(weir *lane) (*lane, error) {
			return weir.relayLane(weir.traffic)
		})
	}
}

// besideWeir times weir beside a second weir that has easier work.
func besideWeir(w work, name string, easier work, goal target) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		return t.throughput(w, figure{beside: name, target: goal}, func(*lane) (*lane, error) {
			return t.laneOf(easier, t.weir, false)
		})
	}
}

func (t *trial) throughput(w work, f figure, beside func(weir *lane) (*lane, error)) ([]figure, error) {
	if t.versus != "" {
		f, beside = figure{beside: "other binary"}, func(*lane) (*lane, error) { return t.laneOf(w, t.versus, false) }
	}
	weir, err := t.laneOf(w, t.weir, true)
	if err != nil {
		return nil, err
	}
	other, err := beside(weir)
	if err != nil {
		return nil, err
	}
	taken, err := interleave(t.rounds, weir.sample, other.sample)
	if err != nil {
		return nil, err
	}
	if err := weir.checkMetrics(); err != nil {
		return nil, err
	}
	f.unit, f.weir, f.other = perCPUSecond, each(taken[0], usage.perCPUSecond), each(taken[1], usage.perCPUSecond)
	return []figure{f}, nil
}

func (t *trial) laneOf(w work, binary string, profiled bool) (*lane, error) {
	b, err := t.discardingBed(w)
	if err != nil {
		return nil, err
	}
	return b.weirLane(binary, profiled, b.traffic())
}

// coresUsed shows whether one busy connection is held to one core.
func coresUsed(w work) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		weir, err := t.laneOf(w, t.weir, true)
		if err != nil {
			return nil, err
		}
		taken, err := interleave(t.rounds, weir.sample)
		if err != nil {
			return nil, err
		}
		return []figure{
			{unit: "cores", weir: each(taken[0], usage.cores)},
			{unit: "MB/s", weir: each(taken[0], func(u usage) float64 { return u.perCPUSecond() * u.cores() })},
		}, nil
	}
}

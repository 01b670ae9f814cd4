package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	metresPerDegree = 111_195
	stepsPerDegree  = 1e7
)

// Pin is a position in steps of a ten-millionth of a degree, about a centimetre.
type Pin struct{ Lat, Lon int32 }

// PinAt returns the pin at the given degrees. It is not ok off the globe, or at (0, 0), which devices send for no fix.
func PinAt(lat, lon float64) (pin Pin, ok bool) {
	if !(math.Abs(lat) <= 90 && math.Abs(lon) <= 180) {
		return Pin{}, false
	}
	pin = Pin{int32(math.Round(lat * stepsPerDegree)), int32(math.Round(lon * stepsPerDegree))}
	return pin, pin != Pin{}
}

// Degrees returns the pin's latitude and longitude.
func (p Pin) Degrees() (lat, lon float64) {
	return float64(p.Lat) / stepsPerDegree, float64(p.Lon) / stepsPerDegree
}

// Offset returns the metres east and north from origin to p, which must be near each other.
func (p Pin) Offset(origin Pin) (east, north float64) {
	lat, lon := p.Degrees()
	originLat, originLon := origin.Degrees()
	return math.Remainder(lon-originLon, 360) * metresPerDegreeEast(originLat), (lat - originLat) * metresPerDegree
}

// Metres returns the distance between two nearby pins.
func (p Pin) Metres(to Pin) float64 { return math.Hypot(p.Offset(to)) }

// Compare orders pins from south to north, then from west to east.
func (p Pin) Compare(q Pin) int {
	if p.Lat != q.Lat {
		return cmp.Compare(p.Lat, q.Lat)
	}
	return cmp.Compare(p.Lon, q.Lon)
}

func metresPerDegreeEast(lat float64) float64 { return metresPerDegree * math.Cos(lat*math.Pi/180) }

// point is a position on a plane, in metres.
type point struct{ x, y float64 }

func (p point) minus(q point) point      { return point{p.x - q.x, p.y - q.y} }
func (p point) dot(q point) float64      { return p.x*q.x + p.y*q.y }
func (p point) squareTo(q point) float64 { d := p.minus(q); return d.dot(d) }
func (p point) metresTo(q point) float64 { return math.Sqrt(p.squareTo(q)) }

// cell is a square of a grid on a plane.
type cell struct{ column, row int32 }

func (p point) cell(side float64) cell {
	return cell{int32(math.Floor(p.x / side)), int32(math.Floor(p.y / side))}
}

// plane is an interrupted sinusoidal projection. Each run of occupied degrees of longitude has its own central meridian,
// so that distances are true in every city of a table that spans the world.
type plane struct{ meridians [360]float64 }

// degreeOf returns the whole degrees from 180° west to a pin, and its longitude. 180° east is 180° west.
func degreeOf(pin Pin) (degree int, lon float64) {
	if _, lon = pin.Degrees(); lon == 180 {
		lon = -180
	}
	return int(lon + 180), lon
}

func newPlane(bookings []Booking) *plane {
	var sums, counts [360]float64
	for _, booking := range bookings {
		degree, lon := degreeOf(booking.Pin)
		sums[degree] += lon
		counts[degree]++
	}
	var p plane
	first := max(slices.Index(counts[:], 0), 0) // From an empty degree, a run can go on across the antimeridian.
	for start := first; start < first+360; start++ {
		end, sum, count := start, 0.0, 0.0
		for ; end < first+360 && counts[end%360] > 0; end++ {
			sum, count = sum+sums[end%360]+float64(end/360*360)*counts[end%360], count+counts[end%360]
		}
		for ; start < end; start++ {
			p.meridians[start%360] = sum / count
		}
	}
	return &p
}

func (p *plane) project(pin Pin) point {
	lat, _ := pin.Degrees()
	degree, lon := degreeOf(pin)
	meridian := p.meridians[degree]
	return point{meridian*metresPerDegree + math.Remainder(lon-meridian, 360)*metresPerDegreeEast(lat), lat * metresPerDegree}
}

// pin undoes project for a point in the same city as near.
func (p *plane) pin(at point, near Pin) Pin {
	degree, _ := degreeOf(near)
	meridian := p.meridians[degree]
	lat := min(max(at.y/metresPerDegree, -90), 90)
	pin, _ := PinAt(lat, math.Remainder(meridian+(at.x-meridian*metresPerDegree)/metresPerDegreeEast(lat), 360))
	return pin
}

// Package recordings tests the three stages on what real operators wrote, with the pods and the clock.
package recordings

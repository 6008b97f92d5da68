// Prints one JSON object for each file named: {"message"} if json.Unmarshal rejects it, else {}.
package main

import (
	"encoding/json"
	"log"
	"os"
)

func main() {
	out := json.NewEncoder(os.Stdout)
	for _, path := range os.Args[1:] {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		var value any
		answer := map[string]string{}
		if err := json.Unmarshal(data, &value); err != nil {
			answer["message"] = err.Error()
		}
		if err := out.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

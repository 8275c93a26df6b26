package link

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

const ownerIsByConnection = true

// ownerToken is empty, since the kernel knows whose a connection is.
func ownerToken() (string, error) { return "", nil }

// fromOwner reports whether the other end of a request's connection is a socket of this user's.
// One that is not TCP was set up by the calling program, which chose who can reach it.
func fromOwner(r *http.Request) bool {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !isTCP {
		return true
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return false
	}
	user, found := socketOwner(peer, local.AddrPort())
	return found && user == os.Geteuid()
}

// socketOwner looks up the socket that is connected from one address to another.
func socketOwner(from, to netip.AddrPort) (user int, found bool) {
	for table, addressBytes := range map[string]int{"/proc/net/tcp": 4, "/proc/net/tcp6": 16} {
		if addressBytes == 4 && !from.Addr().Unmap().Is4() {
			continue
		}
		if user, found = searchTable(table, tableAddress(from, addressBytes)+" "+tableAddress(to, addressBytes)); found {
			break
		}
	}
	return user, found
}

func tableAddress(a netip.AddrPort, size int) (text string) {
	all := a.Addr().As16()
	for rest := all[len(all)-size:]; len(rest) > 0; rest = rest[4:] {
		text += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(rest))
	}
	return fmt.Sprintf("%s:%04X", text, a.Port())
}

func searchTable(table, ends string) (user int, found bool) {
	const userField, inodeField = 7, 9
	f, err := os.Open(table)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	for lines := bufio.NewScanner(f); lines.Scan(); {
		if !strings.Contains(lines.Text(), ends) {
			continue
		}
		// A socket that has been closed has no inode, and passes for root's.
		if fields := strings.Fields(lines.Text()); len(fields) > inodeField && fields[inodeField] != "0" {
			user, err := strconv.Atoi(fields[userField])
			return user, err == nil
		}
	}
	return 0, false
}

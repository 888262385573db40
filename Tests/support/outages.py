"""Links that fail in mid-transfer."""

from .waiting import wait_until


def lose_packets_after(host, received):
    """Cuts the host off, in both directions, once it has received that many bytes."""
    rules = f"""
        table inet outage {{
            set cut {{ type ifname; flags dynamic; }}
            chain input {{
                type filter hook input priority 0
                iifname "eth0" quota over {received} bytes add @cut {{ iifname }} drop
            }}
            chain output {{
                type filter hook output priority 0
                oifname @cut drop
            }}
        }}
    """
    host.run("nft", "--file", "-", input=rules)


def wait_for_outage(host):
    wait_until(lambda: "eth0" in host.run("nft", "list set inet outage cut"), "the outage")

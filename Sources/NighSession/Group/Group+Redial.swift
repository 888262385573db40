import NighCore

/// Calling the members that have no link.
extension Group {
    func seek(_ member: Member, for time: Duration) {
        member.soughtUntil = host.now + time
        member.failures = 0
        member.nextCall = firstCall(to: member)
        setNeedsUpkeep()
    }

    func backOff(_ member: Member) {
        let longest = pause(after: member.failures)
        member.failures += 1
        // Members that lost their links together must not all call again together.
        member.nextCall = host.now + longest * host.randomness.number(in: 50...100) / 100
    }

    /// Discovery hears an endpoint, so a member that goes by it is worth a call.
    func sighted(_ endpoint: String) {
        for member in absent where member.contact.endpoint == endpoint && member.approval == nil {
            if member.soughtUntil == nil {
                if host.settings.reconnectTimeout > .zero {
                    seek(member, for: SessionLimits.arrivalTime)
                }
            } else if member.failures > 0 {
                member.nextCall = member.nextCall.map { min($0, firstCall(to: member)) }
            }
            setNeedsUpkeep()
        }
    }

    func setNeedsUpkeep() {
        guard !isUpkeepScheduled else { return }
        isUpkeepScheduled = true
        host.scheduler.soon { [self, host] in
            isUpkeepScheduled = false
            if host.node != nil { upkeep() }
        }
    }

    func upkeep() {
        let now = host.now
        for member in absent { expire(member, now: now) }

        var wake: Instant?
        func wakeAt(_ time: Instant?) { if let time { wake = min(wake ?? time, time) } }
        let underWay = absent.isEmpty ? [] : links.filter(\.isUnderWay)
        var room = SessionLimits.callsAtOnce - underWay.count { $0.sought != nil }
        needsDiscovery = false
        for member in absent {
            wakeAt(member.approval?.deadline)
            wakeAt(member.awaitedUntil)
            wakeAt(member.soughtUntil)
            guard member.soughtUntil != nil, let due = member.nextCall else { continue }
            if member.failures > 0 { needsDiscovery = true }
            if due > now { wakeAt(due) }
            // Otherwise the end of a link, or a sighting, brings the next upkeep.
            guard due <= now, room > 0, !underWay.contains(where: { $0.contact === member.contact })
            else { continue }
            let routes = routes(to: member)
            if routes.isEmpty {
                needsDiscovery = true
            } else {
                room -= 1
                call(member, over: routes[member.failures % routes.count])
            }
        }
        upkeepAlarm.set(wake)
        host.presence.update()
        host.lookout.update()
    }

    private func pause(after failures: Int) -> Duration {
        min(
            SessionLimits.redial.lowerBound * (1 << min(failures, 16)),
            SessionLimits.redial.upperBound)
    }

    /// Either side may call, since only one may be able to. The lower key goes first. Links that
    /// keep breaking as soon as they are made back off as failed calls do.
    private func firstCall(to member: Member) -> Instant {
        let turn = host.identity.key < member.key ? .zero : SessionLimits.courtesy
        let excess = member.briefLinks - SessionLimits.briefLinks
        return host.now + turn + (excess > 0 ? pause(after: excess) : .zero)
    }

    private func routes(to member: Member) -> [any Route] {
        [
            host.lookout.route(to: member.contact),
            member.address.flatMap { host.node?.route(toOffered: $0) },
        ]
        .compactMap { $0 }
    }

    private func call(_ member: Member, over route: any Route) {
        guard let link = try? call(member.contact, over: route, timeLimit: SessionLimits.callTime)
        else {
            backOff(member)
            return setNeedsUpkeep()
        }
        (link.sought, member.call) = (member, link)
        link.request.soughtKey = Bytes(member.key.bytes)
        link.request.soughtSeat = member.seat
    }

    private func expire(_ member: Member, now: Instant) {
        if let approval = member.approval, approval.deadline <= now {
            endAdmission(of: member, Departure(.timedOut, "the peer was not admitted in time"))
            return veto(member)
        }
        let cause = Departure(
            .unreachable, "the member cannot be reached from here; a firewall may be in the way")
        if let deadline = member.awaitedUntil, deadline <= now {
            member.awaitedUntil = nil
            report(member.contact, cause)
        }
        guard let deadline = member.soughtUntil, deadline <= now else { return }
        if connected.contains(where: { $0.roster?.contains(member.seat) == true }) {
            member.soughtUntil = now + SessionLimits.arrivalTime
        } else if member.hasBeenLinked {
            member.soughtUntil = nil
        } else {
            remove(member, for: cause, mayReturn: true)
        }
    }
}

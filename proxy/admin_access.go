package proxy

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// aclChange is keyed by its place, since ACLs are answered in order.
func aclChange(item int, acl *kmsg.CreateACLsRequestCreation) change {
	c := change{
		key:      strconv.Itoa(item),
		resource: fmt.Sprintf("%s %s (%s)", acl.ResourceType, acl.ResourceName, acl.ResourcePatternType),
		detail:   fmt.Sprintf("%s %s for %s from %s", acl.PermissionType, acl.Operation, acl.Principal, acl.Host),
	}
	if acl.ResourceType == kmsg.ACLResourceTypeTopic {
		c.topic = acl.ResourceName
	}
	return c
}

var createACLs = adminAPI[*kmsg.CreateACLsRequest, *kmsg.CreateACLsResponse]{
	changes: func(r *kmsg.CreateACLsRequest) []change { return each(r.Creations, aclChange) },
	results: func(r *kmsg.CreateACLsResponse) []result {
		return each(r.Results, func(i int, a *kmsg.CreateACLsResponseResult) result {
			return result{key: strconv.Itoa(i), code: a.ErrorCode}
		})
	},
	refuse: func(_ *kmsg.CreateACLsRequest, _ int, response *kmsg.CreateACLsResponse, code int16, message *string) {
		response.Results = append(response.Results, kmsg.CreateACLsResponseResult{ErrorCode: code, ErrorMessage: message})
	},
}

var deleteACLs = adminAPI[*kmsg.DeleteACLsRequest, *kmsg.DeleteACLsResponse]{
	changes: func(r *kmsg.DeleteACLsRequest) []change {
		anything := new("(any)")
		return each(r.Filters, func(i int, f *kmsg.DeleteACLsRequestFilter) change {
			return aclChange(i, &kmsg.CreateACLsRequestCreation{
				ResourceType: f.ResourceType, ResourceName: *cmp.Or(f.ResourceName, anything), ResourcePatternType: f.ResourcePatternType,
				Principal: *cmp.Or(f.Principal, anything), Host: *cmp.Or(f.Host, anything), Operation: f.Operation, PermissionType: f.PermissionType,
			})
		})
	},
	results: func(r *kmsg.DeleteACLsResponse) []result {
		return each(r.Results, func(i int, a *kmsg.DeleteACLsResponseResult) result {
			return result{key: strconv.Itoa(i), code: a.ErrorCode}
		})
	},
	refuse: func(_ *kmsg.DeleteACLsRequest, _ int, response *kmsg.DeleteACLsResponse, code int16, message *string) {
		response.Results = append(response.Results, kmsg.DeleteACLsResponseResult{ErrorCode: code, ErrorMessage: message})
	},
}

var alterCredentials = adminAPI[*kmsg.AlterUserSCRAMCredentialsRequest, *kmsg.AlterUserSCRAMCredentialsResponse]{
	changes: func(r *kmsg.AlterUserSCRAMCredentialsRequest) (changes []change) {
		for _, user := range r.Deletions {
			changes = append(changes, change{key: user.Name, resource: "USER " + user.Name, detail: "delete a SCRAM credential"})
		}
		for _, user := range r.Upsertions {
			changes = append(changes, change{key: user.Name, resource: "USER " + user.Name, detail: "set a SCRAM credential"})
		}
		return changes
	},
	results: func(r *kmsg.AlterUserSCRAMCredentialsResponse) []result {
		return each(r.Results, func(_ int, a *kmsg.AlterUserSCRAMCredentialsResponseResult) result {
			return result{key: a.User, code: a.ErrorCode}
		})
	},
	refuse: func(r *kmsg.AlterUserSCRAMCredentialsRequest, item int, response *kmsg.AlterUserSCRAMCredentialsResponse, code int16, message *string) {
		answer := kmsg.AlterUserSCRAMCredentialsResponseResult{ErrorCode: code, ErrorMessage: message}
		if item < len(r.Deletions) {
			answer.User = r.Deletions[item].Name
		} else {
			answer.User = r.Upsertions[item-len(r.Deletions)].Name
		}
		response.Results = append(response.Results, answer)
	},
}
